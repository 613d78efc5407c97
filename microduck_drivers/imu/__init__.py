"""IMUs: the board on the servo bus, and chips with a connection of their own."""
