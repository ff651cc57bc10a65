from django.urls import path

from spaces.library.views import browse, documents, editor, proposals

urlpatterns = [
    path("library", browse.library),
    path("library/archived", browse.library, {"archived": True}),
    path("library/upload", browse.upload),
    path("library/folders", browse.new_folder),
    path("library/folders/<uuid:folder_id>", browse.library),
    path("library/folders/<uuid:folder_id>/change", browse.change_folder),
    path("library/folders/<uuid:folder_id>/share", browse.share_folder),
    path("library/folders/<uuid:folder_id>/delete", browse.delete_folder),
    path("documents/new", editor.new),
    path("documents/preview", editor.preview_draft),
    path("documents/<uuid:document_id>", documents.show),
    path("documents/<uuid:document_id>/edit", editor.edit),
    path("documents/<uuid:document_id>/download", documents.download),
    path("documents/<uuid:document_id>/preview", documents.preview),
    path("documents/<uuid:document_id>/share", documents.set_sharing),
    path("documents/<uuid:document_id>/move", documents.move),
    path("documents/<uuid:document_id>/archive", documents.archive, {"archived": True}),
    path("documents/<uuid:document_id>/unarchive", documents.archive, {"archived": False}),
    path("documents/<uuid:document_id>/versions", documents.history),
    path("documents/<uuid:document_id>/versions/<int:number>", documents.version),
    path("documents/<uuid:document_id>/versions/<int:number>/download", documents.download),
    path("documents/<uuid:document_id>/versions/<int:number>/preview", documents.preview),
    path("documents/<uuid:document_id>/versions/<int:number>/restore", documents.restore),
    path("proposals", proposals.listing),
    path("proposals/<uuid:proposal_id>", proposals.review),
    path("proposals/<uuid:proposal_id>/preview", proposals.preview),
    path("proposals/<uuid:proposal_id>/download", proposals.download),
    path("proposals/<uuid:proposal_id>/accept", proposals.accept),
    path("proposals/<uuid:proposal_id>/reject", proposals.reject),
    path("proposals/<uuid:proposal_id>/withdraw", proposals.withdraw),
    # Under /library, where a request may be as large as a document.
    path("library/proposals/<uuid:proposal_id>/settle", proposals.settle),
]
