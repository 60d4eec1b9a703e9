"""What an experiment is, the ways to run one, and what they give."""
