// A redirect inherits the part after # from the request, so this brings the user back to the view that they asked for.

document.querySelector("form").action += location.hash;
