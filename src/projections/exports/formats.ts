export const exportFormats = ["csv", "prov", "provenance"] as const;
export type ExportFormat = (typeof exportFormats)[number];
