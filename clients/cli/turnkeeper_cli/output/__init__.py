"""What people read: queues, tasks, transcripts and sign-in links."""
