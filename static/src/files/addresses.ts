import { boot } from "../core/boot";
import type { Addresses } from "./FileView";

export const ownFiles = {
  image: ({ id }) => `${boot.base}/api/v1/files/${id}/image`,
  original: ({ id }) => `${boot.base}/api/v1/files/${id}/content`,
} satisfies Addresses;
