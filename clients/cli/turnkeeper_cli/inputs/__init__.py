"""What people type: options that commands share, times, and answers to questions."""
