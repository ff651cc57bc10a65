from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.core.errors import Forbidden
from artifactbridge.core.links import public_url
from artifactbridge.workspaces.rest import ApiListView, ApiView
from spaces.library import heavy
from spaces.library.access import access_proposal
from spaces.library.actions import proposals as actions
from spaces.library.api import shapes
from spaces.library.models import Proposal
from spaces.library.text.changes import unified


@extend_schema_view(get=extend_schema(parameters=[shapes.ProposalFilter]))
class Proposals(ApiListView):
    serializer_class = shapes.ProposalSummary
    queryset = Proposal.objects.none()

    def get_queryset(self) -> QuerySet[Proposal]:
        proposals = Proposal.objects.visible_to(self.member).defer("content")
        return proposals.filter(**self.parse(shapes.ProposalFilter))


class Propose(ApiView):
    """Proposes a whole new text. Nothing changes until a signed-in person accepts it."""

    @extend_schema(request=shapes.NewProposal, responses={201: shapes.ProposalSummary})
    def post(self, request: Request, document_id: UUID) -> Response:
        body = self.parse(shapes.NewProposal)
        proposal = actions.propose_change(member=self.member, document_id=document_id, **body)
        return Response(shapes.ProposalSummary(proposal).data, 201)


class ProposalDetail(ApiView):
    serializer_class = shapes.FullProposal

    def get(self, request: Request, proposal_id: UUID) -> Response:
        proposal = access_proposal(self.member, proposal_id)
        try:
            diff = heavy.comparing(unified, proposal.base.content, proposal.content)
        except heavy.TooSlow:
            diff = None
        stale = proposal.is_open and proposal.base_id != proposal.document.head_id
        summary = shapes.ProposalSummary(proposal).data
        return Response(
            {**summary, "content": proposal.content, "stale": stale, "unified_diff": diff}
        )


class Withdraw(ApiView):
    @extend_schema(request=None, responses=shapes.ProposalSummary)
    def post(self, request: Request, proposal_id: UUID) -> Response:
        proposal = actions.withdraw_proposal(member=self.member, proposal_id=proposal_id)
        return Response(shapes.ProposalSummary(proposal).data)


@extend_schema(exclude=True)
class Decide(ApiView):
    """Tells a script that tries to accept or reject where a person can."""

    def post(self, request: Request, proposal_id: UUID) -> Response:
        link = public_url(access_proposal(self.member, proposal_id).get_absolute_url())
        raise Forbidden(
            f"No token can accept or reject a proposal. Sign in and open {link}.",
            code="agent_decision_forbidden",
        )
