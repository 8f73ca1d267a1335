"""Running requests: the scheduler, its two drivers, limits, retries and usage."""
