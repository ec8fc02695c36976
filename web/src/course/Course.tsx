import { useState } from "preact/hooks";
import { byTheme, useCatalogue } from "../engine/catalogue";
import type { Lesson, Worksheet } from "../engine/protocol";
import type { ScreenProps } from "../shell/App";
import { Icon } from "../shell/Icon";
import { useTitle } from "../shell/useTitle";
import { link } from "../state/place";
import { Exercise } from "./Exercise";
import { resetCourse, resetExercise, workOn } from "./work";

export type Assigned = Lesson & { worksheet: Worksheet };

export function Course({ place, change }: ScreenProps) {
  const lessons = useCatalogue().lessons.filter((lesson): lesson is Assigned => !!lesson.worksheet);
  const [resets, setResets] = useState(0);
  const index = lessons.findIndex(({ name }) => name === place.lesson);
  const lesson = lessons[index];
  if (!lesson) return <Contents lessons={lessons} />;
  const onReset = () => {
    if (!confirm("Delete your work on this exercise?")) return;
    resetExercise(lesson.name);
    change({ view: "rates", set: [], order: [], seed: undefined, step: undefined });
    setResets(resets + 1);
  };
  const position = `${lesson.theme} · ${index + 1} of ${lessons.length}`;
  return (
    <Exercise
      key={resets}
      next={lessons[index + 1]}
      {...{ lesson, position, place, change, onReset }}
    />
  );
}

function Contents({ lessons }: { lessons: Assigned[] }) {
  useTitle("Course");
  const solved = lessons.filter(({ name }) => workOn(name).solved);
  const next = lessons.find(({ name }) => !workOn(name).solved);
  const hasWork = lessons.some(({ name }) => workOn(name).band !== undefined);
  return (
    <div class="page">
      <div class="hero">
        <h1>Why tests flake</h1>
        <p class="lead">
          Each exercise is a small test suite with one flaw. Predict how it fails, run it ten
          thousand times, and fix it. A judge then checks that the flake is gone, and not just
          hidden.
        </p>
        <div class="row">
          {next && (
            <a class="button primary" href={link({ mode: "course", lesson: next.name })}>
              {hasWork ? "Continue" : "Start"} <Icon name="forward" />
            </a>
          )}
          <progress aria-label="Exercises solved" value={solved.length} max={lessons.length} />
          <span class="muted">
            {solved.length} of {lessons.length} solved
          </span>
          <button
            class="quiet"
            onClick={() => confirm("Delete all your work on the course?") && resetCourse()}
          >
            Reset the course
          </button>
        </div>
      </div>
      {byTheme(lessons).map(([theme, members]) => (
        <section key={theme}>
          <h2>{theme}</h2>
          <ol class="tiles">
            {members.map((lesson) => {
              const { solved, ran, sawAnswer } = workOn(lesson.name);
              const state = solved
                ? sawAnswer
                  ? "solved with the answer"
                  : "solved"
                : ran && "started";
              return (
                <li key={lesson.name}>
                  <a class="card tile" href={link({ mode: "course", lesson: lesson.name })}>
                    <span class={solved ? "number done" : "number"}>
                      {solved ? <Icon name="check" /> : lessons.indexOf(lesson) + 1}
                    </span>
                    <span>
                      {lesson.title}
                      <small class="muted">
                        <code>{lesson.name}</code>
                        {state && ` · ${state}`}
                      </small>
                    </span>
                  </a>
                </li>
              );
            })}
          </ol>
        </section>
      ))}
    </div>
  );
}
