import "./jobs.js";
