"""What a home tells of itself: status, explain, preview and the views."""
