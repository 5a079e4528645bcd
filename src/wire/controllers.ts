/** Making an abort signal takes Node a hundredth of a small call, so the next call's is made while nobody waits. */
export class Controllers {
  private spare?: AbortController;

  take(): AbortController {
    const taken = this.spare ?? new AbortController();
    this.spare = undefined;
    return taken;
  }

  /** For just after an answer. */
  restock(): void {
    this.spare ??= new AbortController();
    void this.spare.signal;
  }
}
