name: pirtrack
