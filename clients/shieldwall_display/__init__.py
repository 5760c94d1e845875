"""The display: draws snapshots and sends touches back."""
