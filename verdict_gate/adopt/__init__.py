"""Adopting the gate: finding the workflows' checks, and saying which of them a manifest proves."""
