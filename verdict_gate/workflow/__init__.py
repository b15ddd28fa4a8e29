"""GitHub's workflows: reading them, and resolving a step to what the runner would start."""
