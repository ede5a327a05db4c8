"""Runs the measuring programs, and sets fftd's figures beside its peers and its targets."""
