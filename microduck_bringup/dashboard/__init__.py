"""The duck in a web page."""
