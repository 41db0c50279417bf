import type { Data } from "../domain/vocabulary.js";

type Asked = Data & { follows?: string | undefined; files: readonly object[] | undefined };

/** The brief of a question from the terminal or an agent. A follow-up keeps its members and chair, unless others are named. */
export async function panelBrief(
  { question, files, members, chair, follows, quick }: Asked,
  briefOf: (threadId: string) => Promise<Data | undefined>,
): Promise<Data> {
  const earlier = follows === undefined || members ? undefined : await briefOf(follows);
  return {
    ...{ protocol: "panel", question, follows, files: files?.length ? files : undefined },
    review: quick ? false : undefined,
    modelBindings: members ?? earlier?.modelBindings,
    chair: chair ?? earlier?.chair,
  };
}
