"""From scores to explanations: statuses, justifications, repairs and their English."""
