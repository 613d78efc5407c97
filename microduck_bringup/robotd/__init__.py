"""The protocol of robotd, the official runtime: we serve it, and we are its client."""
