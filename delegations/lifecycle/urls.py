from django.urls import path

from delegations.lifecycle import api

TASK = "delegations/<uuid:delegation_id>"

api_patterns = [
    path("delegations", api.Delegations.as_view()),
    path(TASK, api.DelegationDetail.as_view()),
    path(f"{TASK}/timeline", api.Timeline.as_view()),
    path(f"{TASK}/cancel", api.Cancel.as_view()),
    path(f"{TASK}/reconcile", api.Reconcile.as_view()),
    path(f"{TASK}/release", api.Release.as_view()),
    path(f"{TASK}/answer", api.Answer.as_view()),
    path(f"{TASK}/follow-up", api.FollowUp.as_view()),
    path(f"{TASK}/send-again", api.SendAgain.as_view()),
]
