"""How each language words a refusal."""
