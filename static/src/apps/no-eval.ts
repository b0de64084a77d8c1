import { config } from "zod/v4/core";

// The bridge's schemas would otherwise try eval as they load, which the page's policy reports.
config({ jitless: true });
