"""Scripts that produce the figures in docs/figures.md."""
