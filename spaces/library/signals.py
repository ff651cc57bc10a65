from django.dispatch import Signal

# Sent with `proposal` inside the transaction that accepts, rejects or withdraws it.
proposal_decided = Signal()
