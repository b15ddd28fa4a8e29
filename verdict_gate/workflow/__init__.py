"""GitHub's workflows: reading them, running a step as the runner would, and seeing which tools a step runs."""
