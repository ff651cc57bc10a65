from django.db.models import Exists


class Probe(Exists):
    """An EXISTS that is asked row by row, for a query that reads only a page of its rows.

    PostgreSQL overlooks the LIMIT, and would first hash every row that the subquery can match.
    """

    template = "EXISTS(%(subquery)s OFFSET 0)"
