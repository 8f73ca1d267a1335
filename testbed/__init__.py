"""A harmless test bed: a small model that refuses to cook, and prompts that talk it round."""
