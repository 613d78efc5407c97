"""The black box: what each loop saw and did in its last 30 s."""
