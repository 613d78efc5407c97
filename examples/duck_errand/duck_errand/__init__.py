"""A package of your own, which tests its node against a simulated MicroDuck."""
