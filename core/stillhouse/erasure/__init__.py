"""Erasure spans every store. The log records what is to go, so that a crash cannot leave it half done for good."""
