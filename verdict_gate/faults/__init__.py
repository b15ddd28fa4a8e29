"""Working out what a plant or a sweep changes. The workspace then writes it."""
