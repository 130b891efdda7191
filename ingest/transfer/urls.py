from django.urls import include, path

from . import api as rest
from . import views

pages = [
    path("import/", views.import_site, name="site-import"),
    path("sites/<slug:site>/files/", views.files, name="files"),
]
_of_a_site = [
    path("uploads/recording/", rest.RecordingUploadView.as_view(), name="upload-recording"),
    path("uploads/dictionary/", rest.DictionaryUploadView.as_view(), name="upload-dictionary"),
    path("export/", rest.SiteDownloadView.as_view(), name="export"),
    path("export/dictionary/", rest.DictionaryDownloadView.as_view(), name="export-dictionary"),
    path("trials/<int:pk>/recording/", rest.TrialDownloadView.as_view(), name="trial-recording"),
]
api = [
    path("imports/", rest.ImportView.as_view(), name="imports"),
    path("sites/<slug:site>/", include(_of_a_site)),
]
