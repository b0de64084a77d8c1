/** Runs in the Worker, after the extension's script, which the page wraps in `extensionMain`. */

import { Guest } from "../guest/guest";
import type { Platform } from "../guest/link";
import type { Peer } from "../protocol";
import type { Publisher } from "./publisher";

declare function extensionMain(): void;
declare function importScripts(url: string): void;
/** There only for an extension that may draw, which spares the rest the cost of a DOM. */
declare const startDom: ((peer: Peer) => Publisher) | undefined;

function connect(port: MessagePort): void {
  const dom = () => {
    if (!publisher) throw new Error("Drawing needs a dom: permission or a surface.");
    return publisher;
  };
  const platform: Platform = {
    main(Extensions, Events) {
      Object.assign(self, { Extensions, Events, window: self });
      extensionMain.call(self);
    },
    async load(path, link) {
      if (path.endsWith(".css")) throw new Error("A style sheet needs page:full, or a frame.");
      const script = new Blob([await link.request("asset", path)], { type: "text/javascript" });
      importScripts(URL.createObjectURL(script));
    },
    share: (holder) => dom().share(holder),
    unshare: (holder) => dom().unshare(holder),
    embed: (embed) => dom().embed(embed),
    methods: { ping: () => true, happened: (happening) => dom().dispatch(happening) },
  };
  const guest = new Guest((text) => port.postMessage(text), platform);
  const publisher = typeof startDom === "undefined" ? undefined : startDom(guest.peer);
  port.onmessage = ({ data }) => guest.receive(data);

  const report = (event: Event, error: unknown) => {
    event.preventDefault();
    guest.report(error);
  };
  addEventListener("error", (event) => report(event, event.error));
  addEventListener("unhandledrejection", (event) => report(event, event.reason));
}

addEventListener("message", ({ ports }) => connect(ports[0] as MessagePort), { once: true });
