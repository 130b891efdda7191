import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('sites', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Gateway',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(editable=False, max_length=64, unique=True)),
                ('hint', models.CharField(editable=False, max_length=12)),
                ('name', models.CharField(max_length=100)),
                ('simulated', models.BooleanField(default=False, editable=False, help_text="Fed by the server's own simulator.")),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('heartbeat', models.JSONField(editable=False, null=True)),
                ('heartbeat_at', models.DateTimeField(editable=False, null=True)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='sites.site')),
            ],
            options={
                'ordering': ['name', 'id'],
                'default_related_name': 'gateways',
            },
        ),
        migrations.CreateModel(
            name='Stream',
            fields=[
                ('key', models.UUIDField(help_text="From the gateway's and the stream's ids.", primary_key=True, serialize=False)),
                ('received', models.JSONField(default=list, help_text='Sorted [first, past the last] ranges.')),
                ('updated', models.FloatField(default=0, help_text='Unix seconds.')),
                ('gateway', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='streams', to='ingest.gateway')),
            ],
        ),
    ]
