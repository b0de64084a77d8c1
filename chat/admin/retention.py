from django.contrib import admin

from chat.models import Retention
from switchboard.core.singletons import SingleRowAdmin

admin.site.register(Retention, SingleRowAdmin)
