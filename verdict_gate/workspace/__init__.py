"""Files on disk: the snapshot of the user's tree, the copies made from it, and the edits that a plant makes in one."""
