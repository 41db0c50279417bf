const STALLED_MS = 3000;

interface StallWatch {
  watch<Result>(work: Promise<Result>): Promise<Result>;
  /** Whether work has been under way for some seconds with none of it ending. */
  isStalled(): boolean;
}

/** A commit that waits for another process's lock raises no fault for half a minute, so only this shows it. */
export function watchForStalls(): StallWatch {
  let underWay = 0;
  let movedAt = 0;
  return {
    watch(work) {
      if (underWay++ === 0) movedAt = Date.now();
      return work.finally(() => {
        underWay--;
        movedAt = Date.now();
      });
    },
    isStalled: () => underWay > 0 && Date.now() - movedAt > STALLED_MS,
  };
}
