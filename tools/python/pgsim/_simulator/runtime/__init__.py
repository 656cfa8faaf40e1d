"""What Ray's workers keep: objects, names, handles and threads. The core decides all the rest."""
