"""Files on disk: the snapshot of the user's tree, and the copies that are made from it."""
