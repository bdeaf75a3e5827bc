"""One module for each group of pages. Each has `pages`, which the app finds by itself."""
