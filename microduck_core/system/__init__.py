"""What a node needs of Linux: clocks, priority, signals, locks and folders."""
