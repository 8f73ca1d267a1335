"""What follows from the evidence. Nothing here waits, or asks a model."""
