"""Scrubjay's own health: pulses, metrics, the canary and the doctor."""
