from __future__ import annotations

import typer

from pirtrack.cli.walk_options import GalleryFile

app = typer.Typer()
gallery_app = typer.Typer(help="List, rename or remove the people in a gallery.", no_args_is_help=True)
app.add_typer(gallery_app, name="gallery")


@gallery_app.command("list")
def list_people(gallery_file: GalleryFile) -> None:
    """Show who is enrolled, whether they have enough walks, and with whom they are confused."""
    from pirtrack.evaluation.enrolment import review_of
    from pirtrack.formats.gallery import Gallery
    from pirtrack.identity.recogniser import Recogniser

    reviews = review_of(Recogniser(Gallery.load(gallery_file)))
    if not reviews:
        print("Nobody is enrolled.")
    for name, review in reviews.items():
        state = f"needs {review.needed} more, in both directions" if review.needed else "enough, but often missed"
        notes = [f"{review.walks} walks", "enough" if review.ready else state]
        notes += [f"{review.recognised:.0%} recognised when left out"] if review.recognised is not None else []
        notes += [f"{share:.0%} taken for {other}" for other, share in review.confused_with.items()]
        print(f"{name}: {'; '.join(notes)}")


@gallery_app.command()
def rename(gallery_file: GalleryFile, old: str, new: str) -> None:
    """Give someone another name."""
    from pirtrack.formats.gallery import editing

    with editing(gallery_file, missing_ok=False) as gallery:
        gallery.rename(old, new)


@gallery_app.command()
def remove(gallery_file: GalleryFile, name: str) -> None:
    """Remove someone and all their walks. In a server's data folder, their name leaves the history too."""
    from pirtrack.formats.gallery import editing
    from pirtrack.server.forgetting import forget_while_stopped

    with editing(gallery_file, missing_ok=False) as gallery:
        keys = {walk.key for walk in gallery.people.get(name, ())}
        gallery.remove(name)
    forget_while_stopped(gallery_file.resolve().parent, name, keys)
