import sys

from microduck_bringup.cli import main

sys.exit(main())
