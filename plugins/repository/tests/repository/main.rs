mod ci;
mod generated_code;
mod gitlab_ci;
mod index_health;
mod languages;
mod owners;
mod tasks;
mod tool_versions;
