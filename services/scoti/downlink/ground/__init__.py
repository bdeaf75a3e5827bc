"""The ground: tasks, passes, and what has come down."""
