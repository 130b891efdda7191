"""Who may use each URL: the least that reading needs, and after a slash what writing needs."""

_BY_NEED = {
    "anybody": """
        api:schema api:docs agent-install-script agent-wheel healthz login welcome invitation
        password_reset password_reset_done password_reset_confirm
    """,
    "gateway": "api:gateway api:gateway-frames api:gateway-heartbeat",
    # Any account. What they list is narrowed to the caller's sites, which another test checks.
    "user": """
        api:account api:password api:tokens-list api:tokens-detail api:tokens-rotate api:methods
        api:accept-invitation api:overview api:inbox logout account password_change tokens
        token-rotate token-revoke overview inbox
    """,
    "user/creator": "api:sites-list",
    "creator": "api:imports api:simulated-sites site-new site-new-simulated site-import",
    "owner": """
        api:users-list api:users-detail api:users-link api:server-audit-list users user-change
        server-audit
    """,
    "monitor": "metrics",
    "viewer": """
        api:coverage api:state api:view api:geometry api:locate api:timeline api:occupancy
        api:detections api:detections-csv api:frames api:setup api:node-activity api:export
        api:export-dictionary api:trial-recording floor-plan-image live history jobs benchmark
        benchmark-csv benchmark-json
    """,
    "viewer/operator": """
        api:jobs-list api:jobs-detail api:jobs-cancel api:reruns api:incidents-list
        api:incidents-detail api:incidents-acknowledge api:incidents-mark-false
        api:incidents-resolve api:incidents-track api:arm api:disarm api:benchmarks-list
        api:benchmarks-detail api:benchmarks-csv api:benchmarks-results incidents incident arming
        lab
    """,
    "operator": "benchmark-delete",
    "viewer/admin": """
        api:sites-detail api:layouts-list api:layouts-detail api:floor-plan api:floor-plan-picture
        api:floor-plan-scale api:trials-list api:trials-detail api:zones-list api:zones-detail
        api:dictionaries-list api:dictionaries-roll-back api:dictionaries-detail
        api:dictionaries-activate api:captures-list api:captures-detail api:captures-cancel
        api:captures-finish api:captures-keep api:captures-tap api:stretches api:arming
        api:gateways-list api:gateways-detail api:gateways-rotate api:read-nodes
        api:upload-recording api:upload-dictionary dictionaries trials files
    """,
    "admin": """
        api:audit-list api:members-list api:members-detail api:invitations-list
        api:invitations-detail api:channels-list api:channels-detail api:channels-test
        api:deliveries-list api:deliveries-retry site-settings site-delete audit members
        member-change withdraw calibration survey survey-walk trial-delete dictionary-roll-back
        dictionary-activate dictionary-delete setup layout floor-plan zones gateways gateway-status
        gateway-rename gateway-rotate gateway-revoke channels channel channel-new channel-delete
        channel-test delivery-retry api:channels-rotate api:deliveries-detail
    """,
}

NEEDS = {
    name: {"read": need.split("/")[0], "write": need.split("/")[-1]}
    for need, names in _BY_NEED.items()
    for name in names.split()
}
SOCKETS = {"ws/sites/<slug:site>/"}  # tests/live/test_server.py opens it as each caller.
