// In place of a capture that cannot start yet: looks again when the site's status changes.

import { feed } from "../js/socket.js";

let first;
feed.on("state", ({ status }) => (first ??= status) === status || location.reload());
