/** Regions, modes, commands and renderers. */

import { openMode, setMode } from "../../core/router";
import { checkMarkers } from "../../markdown/spans";
import { commands, place, type Renderer, renderers, usableCommands } from "../contributions";
import { surfaces } from "../modes";
import type { Data } from "../protocol";
import type { ExtensionHost, Handlers } from "./host";

export function drawingRequests(host: ExtensionHost) {
  const { id: extension, is_own: isOwn, manifest } = host.extension;
  const replacements = new Map<string, () => void>();

  function addRenderer(subject: string, handlers: Handlers, close?: string): () => void {
    const draw: Renderer["draw"] = async (what) => {
      try {
        const node = await handlers.ask<number | null>("draw", what);
        if (node === null || node === undefined) return null;
        return {
          extension,
          holder: host.holder(node),
          release: () => handlers.tell("release", node),
        };
      } catch (error) {
        // Not a fault of the extension: what a model wrote may simply be wrong.
        console.warn(`Extension ${extension} could not draw a ${subject}`, error);
        return null;
      }
    };
    return renderers.add({ subject, isOwn, close, draw });
  }

  return {
    inject: host.lasting((region: string, { key, node }: Data) =>
      place("inject", region, region === "message" ? `${key}` : "").add({
        extension,
        holder: host.holder(node),
      }),
    ),
    replace: host.lasting((region: string, { node }: Data) => {
      replacements.get(region)?.();
      const undo = place("replace", region).add({ extension, holder: host.holder(node) });
      replacements.set(region, undo);
      return undo;
    }),
    surface: host.lasting((id: string, _, handlers) =>
      surfaces.add({
        mode: `${extension}/${id}`,
        group: manifest.surfaces.find((surface) => surface.id === id)?.group ?? "",
        tell: (change) => handlers.tell(change),
        activate: () =>
          handlers
            .ask("activate")
            .catch((error) => host.fail(`Its mode could not open. ${error.message}`)),
        deactivate: () => handlers.ask("deactivate").catch(host.report),
        restore: () => {
          const { regions = [] } = manifest.surfaces.find((surface) => surface.id === id) ?? {};
          for (const region of regions) replacements.get(region)?.();
        },
      }),
    ),
    activate: (id: string | null) => {
      if (id !== null) setMode(`${extension}/${id}`);
      else if (openMode.value?.startsWith(`${extension}/`)) setMode(null);
    },
    command: host.lasting((name: string, { description, hint }: Data, handlers) =>
      commands.add({
        extension,
        isOwn,
        name: `${name}`.toLowerCase().slice(0, 50),
        description: `${description}`.slice(0, 300),
        hint: `${hint}`.slice(0, 100),
        run: (argument) => handlers.ask("run", argument),
        complete: (typed) => handlers.ask("complete", typed),
      }),
    ),
    commands: () =>
      usableCommands.value.map(({ name, description, hint, extension }) => ({
        name,
        description,
        hint,
        extension,
      })),
    "render.block": host.lasting((languages: string[], _, handlers) => {
      const undos = languages
        .slice(0, 100)
        .map((language) => addRenderer(`block ${`${language}`.toLowerCase()}`, handlers));
      return () => {
        for (const undo of undos) undo();
      };
    }),
    "render.inline": host.lasting(({ open, close }: Data, _, handlers) => {
      checkMarkers(open, close);
      return addRenderer(`inline ${open}`, handlers, close);
    }),
    "render.table": host.lasting((_, __, handlers) => addRenderer("table", handlers)),
    "render.tool": host.lasting((tool: string, _, handlers) => {
      const isOwnTool = manifest.tools.some(({ name }) => name === tool);
      return addRenderer(`tool ${isOwnTool ? `${extension}/${tool}` : tool}`, handlers);
    }),
  };
}
