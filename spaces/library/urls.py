from django.urls import include, path

from spaces.library.api import documents, folders, proposals

urlpatterns = [path("", include("spaces.library.views.urls"))]

api_patterns = [
    path("documents", documents.Documents.as_view()),
    path("documents/search", documents.Search.as_view()),
    path("documents/upsert", documents.Upsert.as_view()),
    path("documents/upload", documents.Upload.as_view()),
    path("documents/<uuid:document_id>", documents.DocumentDetail.as_view()),
    path("documents/<uuid:document_id>/content", documents.DocumentContent.as_view()),
    path("documents/<uuid:document_id>/archive", documents.Archive.as_view()),
    path("documents/<uuid:document_id>/unarchive", documents.Archive.as_view(archived=False)),
    path("documents/<uuid:document_id>/sync", documents.Sync.as_view()),
    path("documents/<uuid:document_id>/versions", documents.Versions.as_view()),
    path("documents/<uuid:document_id>/versions/<int:number>", documents.VersionDetail.as_view()),
    path(
        "documents/<uuid:document_id>/versions/<int:number>/restore",
        documents.RestoreVersion.as_view(),
    ),
    path("documents/<uuid:document_id>/proposals", proposals.Propose.as_view()),
    path("folders", folders.Folders.as_view()),
    path("folders/<uuid:folder_id>", folders.FolderDetail.as_view()),
    path("proposals", proposals.Proposals.as_view()),
    path("proposals/<uuid:proposal_id>", proposals.ProposalDetail.as_view()),
    path("proposals/<uuid:proposal_id>/withdraw", proposals.Withdraw.as_view()),
    path("proposals/<uuid:proposal_id>/accept", proposals.Decide.as_view()),
    path("proposals/<uuid:proposal_id>/reject", proposals.Decide.as_view()),
]
